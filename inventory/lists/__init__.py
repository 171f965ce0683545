"""From a list of racks or devices to a site that can be planned, by asking only what a list cannot know."""
