from playgraph_dagster.cli.main import main

if __name__ == "__main__":
    main()
