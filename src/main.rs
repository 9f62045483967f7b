fn main() -> std::process::ExitCode {
    puz::run_command_line(std::env::args_os().collect()).into()
}
