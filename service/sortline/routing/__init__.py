"""The tree, its operating points, and the decisions and TVF that follow from them."""
