from galaxyvote.cli import main

main()
