"""What all pages share: forms, template tags, charts, downloads and middleware."""
