"""`pack`: from the rows to `findings`, from those to `sections`, and on to a page or a workbook."""
