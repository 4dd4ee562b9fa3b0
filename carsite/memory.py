"""Keeps a long-running process from hoarding what it has freed, as glibc's malloc would."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
LARGE_BLOCK_BYTES = 2**20  # above a page's text, and below a picture's pixels
SPARE_BYTES = 8 * 2**20  # kept for the next request, as fresh memory is slow to touch

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """Or else each thread keeps, for good, a heap as large as its largest request."""
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)
        _glibc.mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES)  # these go back when they are freed
        _glibc.mallopt(M_TRIM_THRESHOLD, SPARE_BYTES)


def give_back() -> None:
    """For workers, whose many large arrays would be slow to map anew each time."""
    if _glibc:
        _glibc.malloc_trim(0)
