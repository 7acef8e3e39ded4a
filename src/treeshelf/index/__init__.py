"""The keyword and vector indexes: caches that catch up from the database by themselves."""
