"""The one refusal."""


class InputError(ValueError):
    """Data or an option that gini_frame refuses. Its message is "cause; remedy".

    Attributes
    ----------
    cause
        What is wrong, naming the column or the option.
    remedy
        What to do, in the terms of the engine that holds the rows.

    Examples
    --------
    >>> try:
    ...     gf.report(gf.example_loans(100), "pd", "Bad")
    ... except gf.InputError as error:
    ...     print(error.cause, error.remedy, sep="\\n")
    the table has no column 'Bad'
    did you mean 'bad'?
    """

    def __init__(self, cause: str, remedy: str | None = None) -> None:
        if remedy is None:  # Polars raises an error from a plan anew, from its message alone.
            cause, _, remedy = cause.partition("; ")
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}"
