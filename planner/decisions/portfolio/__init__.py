"""The home page: how much room every site has left."""
