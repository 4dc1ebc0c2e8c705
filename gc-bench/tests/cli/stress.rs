use super::Shell;

#[test]
fn a_short_run_finds_no_damage_and_says_its_seed() {
    let (stdout, stderr) = Shell::new().succeed("stress --seconds 1 --threads 3 --seed 7");
    assert!(stderr.starts_with("stress: seed 7, 3 threads"), "{stderr}");
    assert!(stdout.starts_with("no damage with seed 7: "), "{stdout}");
}

#[test]
fn bad_numbers_are_refused_by_name() {
    let shell = Shell::new();
    shell.refuses("stress --threads 0", &["--threads"]);
    shell.refuses("stress --seconds -1", &["--seconds"]);
    shell.refuses("stress --seed many", &["--seed"]);
}
