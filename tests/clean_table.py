"""The points that the tests of tables write in many forms."""

CLEAN = [[1.5, 2], [-0.25, 1200.5], [3, 4.125], [7, 8]]
