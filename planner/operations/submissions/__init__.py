"""What holds for every form that is sent: it acts once, and it outlasts an expired session."""
