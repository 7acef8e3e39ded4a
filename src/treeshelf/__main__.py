from treeshelf.cli import main

main()
