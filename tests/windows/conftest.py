"""What only Windows can show. `.ci/windows` runs these tests under Wine."""

import sys

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]
