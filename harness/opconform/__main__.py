from opconform.cli.main import main

main(prog_name="opconform")
