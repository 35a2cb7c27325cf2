"""The one grower, the tallies that it works from, and the kernels that count and route rows in memory."""
