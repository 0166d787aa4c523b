"""Sizes past which input is refused."""

MIB = 1024 * 1024

MANIFEST_BYTES = MIB
MANIFEST_DEPTH = 100
MANIFEST_NODES = 100_000
FIELD_BYTES = 4 * MIB
MEMBERS_PER_SET = 256
CASES_PER_SET = 1_000_000
LARGEST_NUMBER = 10**15
"""The largest score, weight or price, so that their sums and products stay finite."""
INLINE_MEDIA_BYTES = 20 * MIB
REPLY_BYTES = 8 * MIB
TEMPLATES_PER_IMPORT = 10_000
IMPORT_BYTES = 64 * MIB
REPEATS = 100
