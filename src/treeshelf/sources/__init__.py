"""Where documents come from: folders, URLs and Google Drive."""
