from gini_frame_cli import main

main()
