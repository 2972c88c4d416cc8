"""How bright a colour is, as far as that can be worked out without a photometer."""

# What red, green and blue add to the luminance of white on a standard screen (ITU-R BT.709).
PRIMARY_SHARES = (0.2126, 0.7152, 0.0722)


def relative_luminance(colour: str, gamma: float) -> float:
    """Return the luminance of a colour such as #d55e00, from 0 for black to 1 for white.

    A primary's light grows as its pixel value to the power of the screen's `gamma`.
    """
    values = bytes.fromhex(colour.removeprefix("#"))
    return sum(
        share * (value / 255) ** gamma for share, value in zip(PRIMARY_SHARES, values, strict=True)
    )
