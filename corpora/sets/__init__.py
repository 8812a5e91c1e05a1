"""One module for each corpus. It defines `cases() -> Iterator[Case]`."""
