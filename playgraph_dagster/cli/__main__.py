from playgraph_dagster.cli.main import main

main()
