"""Searches the model as sparse arrays, with HiGHS. It knows where columns lie, but states no planning rule."""
