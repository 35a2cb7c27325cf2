from treec.cli.main import main

main()
