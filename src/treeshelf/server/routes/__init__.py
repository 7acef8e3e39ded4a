"""One router per feature. A route decodes, makes one call on the library and encodes."""
