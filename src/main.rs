fn main() -> std::process::ExitCode {
    puz::run_command_line()
}
