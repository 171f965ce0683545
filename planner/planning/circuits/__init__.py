"""The electrician's view of a layout: each rack's PDUs and cords, and the amps on each phase."""
