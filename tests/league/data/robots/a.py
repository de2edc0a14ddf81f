from tankyard import Robot


class MyRobot(Robot):
    def run(self):
        pass
        while True:
            self.ahead(40)
            self.turn_gun_right(360)
            self.turn_right(self.random.uniform(30, 120))

    def on_scanned_robot(self, event):
        self.fire(self.params.get("power", 2))
