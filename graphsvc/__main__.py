from graphsvc.cli import main

main(prog_name="graphsvc")
