load_from:
  - python_module:
      module_name: playgraph_dagster.definitions
      location_name: playgraph
