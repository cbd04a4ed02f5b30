from nonword_spark.cli import main

main()
