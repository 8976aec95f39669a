"""From a sentence to tagged words, clauses and Lark frames."""
