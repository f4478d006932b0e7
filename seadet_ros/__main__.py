from seadet_ros.cli.main import main

main()
