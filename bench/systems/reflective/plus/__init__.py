"""`rd_plus`: Reflective Decoding, changed to keep the meaning. Start reading at `decoder.py`."""
