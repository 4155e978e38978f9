from bot.cli import main

main(prog_name="threadcrew")
