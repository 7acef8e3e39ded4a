"""What word processors, slide programs and spreadsheets save."""
