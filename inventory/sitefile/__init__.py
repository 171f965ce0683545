"""The site file as a plain dict: its vocabulary, checks and derived figures. Nothing here imports Django."""
