"""Numbers and counts in messages, as people write them."""

import math

_PLAIN = (1e-6, 1e15)  # outside these, a row of zeros is harder to read than an exponent


def number(value: float, digits: int = 4) -> str:
    """Such as "26,880", "2.77" or "0.0012": `digits` significant ones, and every whole digit."""
    if not _PLAIN[0] <= abs(value) < _PLAIN[1]:
        return f"{value + 0.0:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def counted(amount: float, noun: str, plural: str | None = None) -> str:
    """Such as "1 hour", "1.5 hours" or "12,000 rows"."""
    text = number(amount, 3)
    return f"{text} {noun if text == '1' else plural or noun + 's'}"
