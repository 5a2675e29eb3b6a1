from fairtone.cli import main

main()
