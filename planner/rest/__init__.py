"""What all REST routes share: authentication, permissions, filters, paging and the shape of errors."""
