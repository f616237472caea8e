"""All that is known about named data sets. It applies only to files whose content shows which set they are."""
