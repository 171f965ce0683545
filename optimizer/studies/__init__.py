"""Questions that take several plans to answer: upgrade advice, a target, and the power-cap sweep."""
