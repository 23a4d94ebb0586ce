from recleak.cli import main

main()
