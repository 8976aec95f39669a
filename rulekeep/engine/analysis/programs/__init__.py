"""What programs do: the catalogue, and the actions that turn its entries into effects."""
