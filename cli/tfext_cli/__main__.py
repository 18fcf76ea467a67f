from tfext_cli.main import main

main()
