"""Have LLVM compile a function for this processor, and keep the result in the user's cache folder.

A kept file is named after the function's content, the processor, and the source of the compiler and
the language, so that no change to any of them can meet stale code. It holds a checksum and then the
machine code. The cache is only for speed, and may be deleted at any time.
"""

import contextlib
import ctypes
import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Lock

import llvmlite
from llvmlite import binding, ir
from platformdirs import user_cache_path

from gazebias.sessions.storage.files import write_bytes

CACHE_VARIABLE = "GAZEBIAS_CACHE"
DIGEST_BYTES = hashlib.sha256().digest_size
# An engine holds loaded code, which lives as long as it does. They are kept by content.
_engines: dict[str, binding.ExecutionEngine] = {}
_compiling = Lock()

if sys.platform == "win32":
    # There a function with over 4 kB of stack calls this first. Left unknown, it is a crash.
    _probe_stack = ctypes.c_void_p.in_dll(ctypes.WinDLL("ntdll"), "__chkstk")
    binding.add_symbol("__chkstk", ctypes.addressof(_probe_stack))


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("gazebias", appauthor=False))


def address_of(name: str, content: str, write: Callable[[], ir.Module]) -> int:
    """Return the address of the function `name` in the module that `write` returns.

    `write` is called only if no code is kept for `content`, which must differ whenever it would.
    """
    with _compiling:
        if content not in _engines:
            engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _target_machine())
            engine.add_object_file(binding.ObjectFileRef.from_data(_object_code(content, write)))
            engine.finalize_object()
            _engines[content] = engine
        return _engines[content].get_function_address(name)


def _object_code(content: str, write: Callable[[], ir.Module]) -> bytes:
    name = hashlib.sha256(_compiler_identity() + content.encode()).hexdigest()[:32]
    path = cache_folder() / "models" / f"{name}.bin"
    with contextlib.suppress(OSError):
        kept = path.read_bytes()
        checksum, code = kept[:DIGEST_BYTES], kept[DIGEST_BYTES:]
        # Damaged machine code would crash the process.
        if hashlib.sha256(code).digest() == checksum:
            return code
    code = _target_machine().emit_object(binding.parse_assembly(str(write())))
    # Without a place to keep it, a model is compiled again next time.
    with contextlib.suppress(OSError):
        write_bytes(path, hashlib.sha256(code).digest() + code)
    return code


def _target_machine() -> binding.TargetMachine:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    features = binding.get_host_cpu_features().flatten()
    return target.create_target_machine(binding.get_host_cpu_name(), features, opt=2, jit=True)


@functools.cache
def _compiler_identity() -> bytes:
    """Return all that decides the machine code, other than the function itself."""
    here = Path(__file__).parent
    sources = sorted([*here.glob("*.py"), *here.parent.glob("language/*.py")])
    processor = binding.get_process_triple(), binding.get_host_cpu_features().flatten()
    source_text = b"".join(source.read_bytes() for source in sources)
    return repr((llvmlite.__version__, processor)).encode() + source_text
