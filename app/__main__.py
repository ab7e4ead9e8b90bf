from crewline.app.cli import main

main()
