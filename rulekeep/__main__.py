from rulekeep.adapters.cli import main

main()
