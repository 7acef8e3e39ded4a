"""A self-hosted document library that people can edit and agents can search."""
