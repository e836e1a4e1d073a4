"""Constituency parsers for PTED: the bundled span parser, and stanza's."""
