from tankyard.cli.main import main

main()
