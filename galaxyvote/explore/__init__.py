"""`galaxyvote explore`: a page on this machine to browse, search and label a source. Start at server.py."""
