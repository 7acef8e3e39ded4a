"""Lines of text, from MuPDF or from OCR, and what is ordinary in them."""
